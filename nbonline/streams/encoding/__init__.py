"""From rows as they came to chunks. Encoders are immutable: each step returns the next one."""
