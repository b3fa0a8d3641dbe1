"""One request to the cheap model, for a job that the run can do without."""

from typing import TypeVar

from pydantic import ValidationError

from agent.errors import BadSettings, ServiceFailed
from agent.journal.events import Notice
from agent.pipeline.agent_loop.conversation import Conversation, text_block
from agent.pipeline.prompts import prompt
from agent.pipeline.run import Run
from agent.tools.tool import Tool

Answer = TypeVar("Answer", bound=Tool)


def ask_helper(run: Run, conversation: str, prompt_name: str, text: str, answer: type[Answer]) -> Answer | None:
    try:
        reply = Conversation(run, conversation, "helper", prompt(prompt_name), [answer.spec()]).send([text_block(text)])
        return next((answer.model_validate(call.input) for call in reply.calls if call.name == answer.name), None)
    except ValidationError:
        return None
    except (ServiceFailed, BadSettings) as error:
        run.journal.append(Notice(topic="helper", text=f"Going on without the helper model: {error}"))
        return None
