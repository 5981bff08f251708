"""MQTT as a source: topics, payloads, trust, repeats, losses and the connection."""
