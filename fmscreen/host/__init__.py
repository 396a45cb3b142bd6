"""The plugin host: what plugins register, and what they make of foreign objects."""
