"""A connection gives up on a silent PostgreSQL, with every psycopg that Hotlap allows."""

import psycopg
import pytest

from hotlap.web.studio.postgres import ImpatientConnection


def test_a_silent_server_is_given_up(postgres):
    with ImpatientConnection.connect(f"{postgres}/postgres") as connection:
        assert connection.execute("select 1").fetchone() == (1,)
        connection.patience_s = 0.2
        with pytest.raises(psycopg.OperationalError, match="has not answered"):
            connection.execute("select pg_sleep(5)")
