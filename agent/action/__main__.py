import os
import signal
import sys

from agent.action.main import main

# One stream keeps everything in order, and so between the lines that switch workflow commands off and on.
os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
# After a cancellation, the runner's second signal must not cut the outputs and the summary short.
signal.signal(signal.SIGTERM, signal.SIG_IGN)
sys.exit(main(os.environ, sys.stdout))
