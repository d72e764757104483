"""The resumable loop that balancing, generation and the studies run their searches on."""
