from pocketsv.cli.process import run

run()
