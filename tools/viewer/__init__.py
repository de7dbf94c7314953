"""Pictures of modules: Graphviz text for `-t dot`, and the page of `netwright view`."""
