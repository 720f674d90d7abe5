import { keyDescriptions, keysOf, undescribedJsonSchema } from "../json-schema.js";
import { sentence, table } from "./markdown.js";

const GENERATED = /(?<=<!-- keys: .* -->\n)[\s\S]*?(?=<!-- end -->)/;

/** docs/reference/configuration.md, with its tables of keys written anew. */
export async function configurationPage(page: string): Promise<string> {
  if (!GENERATED.test(page)) throw new Error("The page has no place marked <!-- keys: … --> and <!-- end -->.");
  const schemas = new Map(keysOf(await undescribedJsonSchema()));
  const descriptions = Object.entries(await keyDescriptions());
  const below = (parent: string) => descriptions.filter(([key]) => key.startsWith(`${parent}.`));
  const tableOf = (entries: typeof descriptions) =>
    table(
      ["Key", "Default", "Meaning"],
      entries.map(([key, description]) => {
        const schema = schemas.get(key);
        const choices = schema?.enum?.filter((choice) => typeof choice === "string").map((choice) => `\`${choice}\``);
        const value = choices && choices.length > 1 ? `one of ${choices.join(", ")}` : schema?.description;
        // A number, a size or a time has a range that is worth stating. Text and booleans have none.
        const takes = value && /\d|`/.test(value) ? ` ${sentence(`it takes ${value}`)}` : "";
        return [`\`${key}\``, description.default ?? "", `${description.about}${takes}`];
      }),
    );
  const topLevel = descriptions.filter(([key]) => !key.includes("."));
  const sections = [
    tableOf(topLevel.filter(([key]) => below(key).length === 0)),
    ...topLevel
      .filter(([key]) => below(key).length > 0)
      .flatMap(([key, { about, default: usual }]) => [
        `### ${key}`,
        usual ? `${about} Default: ${usual}.` : about,
        tableOf(below(key)),
      ]),
  ];
  return page.replace(GENERATED, () => `\n${sections.join("\n\n")}\n\n`);
}
