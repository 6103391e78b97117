"""Ways to start a program on a host, and the session with the runtime on top of them."""
