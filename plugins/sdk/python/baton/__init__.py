"""The Python SDK for Baton plugins. Define an Agent or a Guard, and test it with baton.testing.

Every call starts from the memory that initialisation left. Do slow set-up at the top of a module, and
keep what must outlast a call in `Turn.state` or `Turn.kv`.
"""

from .agent import Agent
from .attachment import Attachment, HistoryAttachment
from .chat import ChatMessage, FunctionCall, ModelReply, ToolCall
from .declaration import Handoff, Needs, Topic
from .envelope import Claim, Decision, Envelope, Limits, Problem, Provenance, Reject, Rejection
from .errors import ConflictError, DeniedError, HostError, InvalidError, LimitError, UnavailableError
from .functions import function_tool
from .guard import Guard, GuardInput, Verdict, allow, block, cannot_judge, rewrite
from .kv import KV
from .mcp import mcp_tool
from .outcome import Outcome, blocked, completed, done, fail, needs_decision, reply, transfer
from .replies import HttpRequest, HttpResponse, Match, Task, TaskError, TaskResult, ToolRequest, ToolResult
from .tool import FunctionTool, ToolError
from .turn import Constraint, Message, Target, Turn
from .typed import prepare

__all__ = [
    "KV",
    "Agent",
    "Attachment",
    "ChatMessage",
    "Claim",
    "ConflictError",
    "Constraint",
    "Decision",
    "DeniedError",
    "Envelope",
    "FunctionCall",
    "FunctionTool",
    "Guard",
    "GuardInput",
    "Handoff",
    "HistoryAttachment",
    "HostError",
    "HttpRequest",
    "HttpResponse",
    "InvalidError",
    "LimitError",
    "Limits",
    "Match",
    "Message",
    "ModelReply",
    "Needs",
    "Outcome",
    "Problem",
    "Provenance",
    "Reject",
    "Rejection",
    "Target",
    "Task",
    "TaskError",
    "TaskResult",
    "ToolCall",
    "ToolError",
    "ToolRequest",
    "ToolResult",
    "Topic",
    "Turn",
    "UnavailableError",
    "Verdict",
    "allow",
    "block",
    "blocked",
    "cannot_judge",
    "completed",
    "done",
    "fail",
    "function_tool",
    "mcp_tool",
    "needs_decision",
    "prepare",
    "reply",
    "rewrite",
    "transfer",
]
