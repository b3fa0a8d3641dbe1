"""The repository's skills. A briefing lists their names, and a body is read only when the model asks for it."""

import posixpath

from agent.tools.cutting import cut_list, cut_middle
from agent.tools.guides import Guides
from agent.tools.tool import Tool, ToolContext, ToolError

_MOST_FILES_LISTED = 30


class ReadSkill(Tool):
    """Read one of the maintainers' skills, before you do the kind of work that it is for."""

    name = "read_skill"
    tier = "read"

    skill: str
    file: str = "SKILL.md"
    """Another file of the skill's folder, if its text refers to one."""

    def run(self, context: ToolContext) -> str:
        guides = context.working_copy.services.guides
        skill = guides.skills.get(self.skill)
        if skill is None:
            raise ToolError("not_found", f"The skills are: {', '.join(guides.skills)}.")
        names = guides.files_in(skill.folder)
        name = posixpath.normpath(self.file).removeprefix(f"{skill.folder}/")
        if name not in names:
            raise ToolError("not_found", f"The skill's files are:\n{cut_list(names, _MOST_FILES_LISTED, '')}")
        path = f"{skill.folder}/{name}"
        text = guides.read(path)
        if "\0" in text:
            raise ToolError("binary", f"{path} is not text.")
        guide = f'<maintainers_guide path="{path}">\n{cut_middle(text, 20_000)}\n</maintainers_guide>'
        others = [each for each in names if each != name] if name == "SKILL.md" else []
        return f"{guide}\nIts other files:\n{cut_list(others, _MOST_FILES_LISTED, '')}" if others else guide


def skill_tools(guides: Guides) -> tuple[type[Tool], ...]:
    """Offer the tool only where there is a skill, since its definition costs tokens."""
    return (ReadSkill,) if guides.skills else ()
