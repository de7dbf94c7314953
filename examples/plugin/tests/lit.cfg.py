from netwright.lit import configure

configure(config, lit_config, name="rope")  # noqa: F821 (lit defines both)
