"""The tools by what they may do. A new tool is one class and one line here."""

from agent.tools.commands import RunCommand, RunLint
from agent.tools.editing import CreateFile, DeleteFile, Edit, MoveFile
from agent.tools.packages import AddPackage
from agent.tools.reading import ListFiles, ReadFile, RecentChanges
from agent.tools.searching import Search
from agent.tools.symbols import FindDefinition, FindReferences, Outline, ReadSymbol
from agent.tools.testing import RunTests
from agent.tools.throwaway import TryCommand, TryTests
from agent.tools.tool import Tool

READING: tuple[type[Tool], ...] = (
    ListFiles,
    Search,
    ReadFile,
    Outline,
    ReadSymbol,
    FindDefinition,
    FindReferences,
    RecentChanges,
)

# For a role that may run code, but not change the work.
TRYING: tuple[type[Tool], ...] = (TryCommand, TryTests)

CODING: tuple[type[Tool], ...] = (
    *READING,
    Edit,
    CreateFile,
    MoveFile,
    DeleteFile,
    RunTests,
    RunLint,
    RunCommand,
    AddPackage,
)
