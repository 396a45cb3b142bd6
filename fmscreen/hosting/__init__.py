"""The plugin host, and what turns specs, files and foreign objects into maps."""
