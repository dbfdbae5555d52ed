"""Does `LocalMALR` help? The experiments and figures of notebook 12."""
