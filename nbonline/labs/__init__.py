"""Small interactive lessons."""
