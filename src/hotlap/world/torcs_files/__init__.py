"""Where TORCS is installed, and the XML parameter format that its tracks and cars share."""
