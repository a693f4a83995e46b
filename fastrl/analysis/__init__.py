"""From stored runs to statistics."""
