"""A `tap mcp` that lasts between calls. Through it, no argument of the agent's can name a file or agree to a write."""

import json
import os
import subprocess
import threading
from typing import Any

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "hermes", "version": "1"}}


class Server:
    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._process: subprocess.Popen[str] | None = None
        self._count = 0

    def call(self, tool: str, args: Any) -> str:
        """Gives the tool's JSON. A server that is late is ended, and the next call starts another."""
        seconds = float(os.environ.get("TAP_PLUGIN_TIMEOUT") or 120)
        outcome: list[str | Exception] = []

        def work(process: "subprocess.Popen[str]", is_new: bool) -> None:
            try:
                if is_new:
                    self._ask(process, "initialize", HELLO)
                    self._send(process, {"method": "notifications/initialized"})
                outcome.append(self._ask(process, "tools/call", {"name": tool, "arguments": args})["content"][0]["text"])
            except Exception as error:
                outcome.append(error)

        with self._turn:
            process = self._process
            if process is None or process.poll() is not None:
                command = [os.environ.get("TAP_BIN") or "tap", "mcp"]
                pipe, none = subprocess.PIPE, subprocess.DEVNULL
                process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=none, encoding="utf-8")
            worker = threading.Thread(target=work, args=(process, process is not self._process), daemon=True)
            self._process = process
            worker.start()
            worker.join(seconds)
            result = outcome[0] if outcome else TimeoutError(f"{tool} took more than {seconds:g} s")
            if isinstance(result, str):
                return result
            process.kill()
            process.wait()
            raise result

    def _send(self, process: "subprocess.Popen[str]", message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=process.stdin, flush=True)

    def _ask(self, process: "subprocess.Popen[str]", method: str, params: dict[str, Any]) -> Any:
        self._count += 1
        number = self._count
        self._send(process, {"id": number, "method": method, "params": params})
        for line in process.stdout or []:
            reply = json.loads(line)
            if reply.get("id") == number:
                if "error" in reply:
                    raise RuntimeError(reply["error"]["message"])
                return reply["result"]
        raise RuntimeError("it has ended")
