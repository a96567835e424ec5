"""The passes that turn a scene into a frame."""
