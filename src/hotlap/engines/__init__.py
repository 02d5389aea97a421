"""Physics. An engine only moves cars: controls in, `CarStates` out."""
