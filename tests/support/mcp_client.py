"""The official SDK's client: `mcp_client.py CALLS SERVER...` prints what it saw, as JSON.

CALLS is a JSON list of [name, arguments]. The SDK gives the server a bare environment.
"""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters
from mcp.types import TextContent


async def main(calls: str, program: str, *args: str) -> None:
    reported: list[float] = []
    results: list[dict[str, object]] = []

    async def note(progress: float, total: float | None, message: str | None) -> None:
        reported.append(progress)

    async with Client(StdioServerParameters(command=program, args=list(args))) as client:
        tools = [tool.name for tool in (await client.list_tools()).tools]
        for name, arguments in json.loads(calls):
            result = await client.call_tool(name, arguments, progress_callback=note)
            text = "".join(part.text for part in result.content if isinstance(part, TextContent))
            results.append({"ok": not result.is_error, "text": text})
    print(json.dumps({"tools": tools, "results": results, "progress": reported}))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
