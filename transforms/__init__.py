"""The passes: one file each, in folders by kind. `registry` lists them, and a `Pipeline` chains them."""
