import { Command } from "commander";
import { UsageError } from "../../../base/errors.js";
import { line } from "../../../views/line.js";
import { examples, targetOf } from "../command.js";
import { type MemberOptions, withMemberOptions } from "../exec-inside.js";
import { print, printJsonLine } from "../terminal.js";
import { untilInterrupted } from "../until-interrupted.js";

type Options = MemberOptions & { json?: boolean };

/** A name of digits alone would be a port, so it needs --name. */
const NAME = /^[^:]*[a-z][^:]*$/i;

export const forwardCommand = withMemberOptions(new Command("forward"))
  .description("Reach a server in the sandbox from this machine's localhost, until Ctrl-C. No wall opens.")
  .usage("[options] [NAME] [LOCAL:]PORT...")
  .argument("[NAME]", "the sandbox (default: the only one, or the branch's)")
  .argument("[PORT...]", "a port of the sandbox, after the local one if that differs; LOCAL 0 takes any")
  .option("--json", "print the ports as one line of JSON")
  .addHelpText("after", examples("sandbox forward 5173", "sandbox forward billing 8080:8000 0:5432 --worker 2"))
  .action(async (_name: unknown, _ports: unknown, { worker = 1, checker, json }: Options, command: Command) => {
    const [first = "", ...rest] = command.args;
    const [argument, typed] = NAME.test(first) ? [first, rest] : [undefined, command.args];
    if (typed.length === 0)
      throw new UsageError("forward needs a port", { remedy: "For example: sandbox forward 5173" });

    const { forward } = await import("../../../controller/api/forward.js");
    const forwarding = await forward(targetOf(command, argument), checker ? "checker" : worker, typed);
    const { name, ports } = forwarding;
    const place = `${checker ? "the checker of " : worker > 1 ? `worker ${worker} of ` : ""}${name}`;
    const lines = ports.map(({ local, port }) => line(`http://localhost:${local} → port ${port} of ${place}`));
    await untilInterrupted(forwarding, () =>
      json ? printJsonLine({ name, ports }) : print([...lines, line("Press Ctrl-C to stop forwarding.", "quiet")]),
    );
  });
