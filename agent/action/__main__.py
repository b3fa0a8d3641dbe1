import os
import sys

from agent.action.main import main

# One stream keeps everything in order, and so between the lines that switch workflow commands off and on.
os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
sys.exit(main(os.environ, sys.stdout))
