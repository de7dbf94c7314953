from netwright.lit import configure

configure(config, lit_config, name="mxu")  # noqa: F821 (lit defines both)
