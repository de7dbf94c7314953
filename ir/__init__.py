"""What every dialect needs and xDSL lacks."""
