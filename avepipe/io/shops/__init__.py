"""Shop systems' files: reading their exports, and writing what their importers take."""
