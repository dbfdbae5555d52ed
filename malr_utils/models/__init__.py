"""The models: each is an E-step and an annotator update on the loop in `base`."""
