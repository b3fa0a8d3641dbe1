import os
import signal
import sys

from agent.action.main import main
from agent.wiring.streams import guard_streams

guard_streams()
# After a cancellation, the runner's second signal must not cut the outputs and the summary short.
signal.signal(signal.SIGTERM, lambda *_: None)
sys.exit(main(os.environ, sys.stdout))
