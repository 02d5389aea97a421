"""A driver in a few words and numbers."""

from typing import Any

from hotlap.driving.driver import AnyDriver, Driver, load_driver
from hotlap.storage import StrPath


def driver_info(driver: StrPath | AnyDriver) -> dict[str, Any]:
    driver = load_driver(driver)
    if not isinstance(driver, Driver):
        return {"kind": "scripted", "name": driver.name, "description": driver.description}
    enabled = [link for link in driver.network.links if link.enabled]
    return {
        "kind": driver.kind,
        "format": driver.format,
        "inputs": driver.network.inputs,
        "outputs": driver.network.outputs,
        "hidden_nodes": driver.network.hidden_nodes,
        "links": len(enabled),
        "recurrent_links": sum(link.recurrent for link in enabled),
        "beam_angles_deg": driver.senses.beam_angles_deg,
        "setup": driver.setup,
        "origin": driver.origin.model_dump() if driver.origin else None,
    }
