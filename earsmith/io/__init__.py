"""Files, messages, progress and figures: what every layer above needs."""
