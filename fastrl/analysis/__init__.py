"""From stored runs to statistics, figures and reports."""
