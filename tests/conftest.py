import os

# No test may depend on what is installed. The commands that tests start inherit this.
os.environ["NETWRIGHT_PLUGINS"] = "none"
