"""The programs of the scripted drivers. `policies/scripted.py` names them."""
