"""A driver in a few words and numbers."""

from typing import Any

from hotlap.policies.catalogue import AnyDriver, load_driver
from hotlap.policies.driver import MixedDriver
from hotlap.policies.field import ScriptedDriver
from hotlap.policies.line_driver import LineDriver
from hotlap.storage import StrPath


def driver_info(driver: StrPath | AnyDriver) -> dict[str, Any]:
    driver = load_driver(driver)
    if isinstance(driver, ScriptedDriver):
        return {"kind": "scripted", "name": driver.name, "description": driver.description}
    if isinstance(driver, MixedDriver):
        parts = {"driver": driver_info(driver.driver), "overtaker": driver_info(driver.overtaker)}
        return {"kind": driver.kind, "format": driver.format, "within_m": driver.within_m} | parts
    source = {
        "setup": driver.setup,
        "origin": driver.origin.model_dump(exclude_defaults=True) if driver.origin else None,
    }
    if isinstance(driver, LineDriver):
        line = {"length_m": round(driver.line.length_m, 1), "points": len(driver.line.offsets_m)}
        return {"kind": driver.kind, "format": driver.format} | line | source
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
    } | source
