"""Home Assistant's side: a Wyoming server, and MQTT. It needs the extra `serve`."""
