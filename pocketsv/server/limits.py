"""The most that a client can make the server hold. docs/home-assistant.md states these."""

CONNECTIONS = 32
HEADER_BYTES = 1 << 13
EVENT_BYTES = 1 << 20  # for an event's data, and again for its audio
IDLE_SECONDS = 60
STALLED_SECONDS = 2  # when the server is full, a client this silent gives way to a new one
COMMAND_SECONDS = 30
COMMAND_BYTES = 3 << 20
STALE_SECONDS = 5  # an accept that took longer opens nothing
ENROLMENT_SECONDS = 120
