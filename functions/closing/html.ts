import escapeHtml from "escape-html";

export class Html {
  constructor(readonly source: string) {}
}

type Content = Html | string | number | null | undefined | false | Content[];

/** Whatever is not Html already stays text. */
export function html(template: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(String.raw({ raw: template }, ...contents.map(sourceOf)));
}

function sourceOf(content: Content): string {
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  return content instanceof Html ? content.source : escapeHtml(String(content === 0 ? 0 : content || ""));
}
