import { useState } from "preact/hooks";
import { sum } from "../format.ts";

export interface Series {
  name: string;
  tone: string;
  values: number[];
}

interface Props {
  name: string;
  labels: string[];
  series: Series[];
  /** How many of a value make 1 on the axis. */
  unit: number;
  format(value: number): string;
}

const GRID_STEPS = 4;
const MOST_LABELS = 7;
const ARROWS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/** The smallest round step of which the grid's reach the peak. */
function gridStep(peak: number): number {
  const least = Math.max(1, peak / GRID_STEPS);
  const power = 10 ** Math.floor(Math.log10(least));
  return Math.ceil(([1, 1.5, 2, 2.5, 3, 4, 5, 8].find((step) => step * power >= least) ?? 10) * power);
}

/** Stacked bars. The pointer or the arrow keys pick one, so to a screen reader it is a slider over time. */
export function BarChart({ name, labels, series, unit, format }: Props) {
  const [picked, pick] = useState<number>();
  const last = labels.length - 1;
  const step = gridStep(Math.max(...labels.map((_, bar) => sum(series.map(({ values }) => values[bar] ?? 0)))) / unit);
  const labelEvery = Math.ceil(labels.length / MOST_LABELS);
  const current = Math.min(picked ?? last, last);

  function move(event: KeyboardEvent): void {
    const by = ARROWS[event.key];
    if (by) pick(Math.max(0, Math.min(last, current + by)));
  }

  return (
    <>
      <div class="chart">
        <div class="axis" aria-hidden="true">
          {Array.from({ length: GRID_STEPS + 1 }, (_, line) => (
            <span key={line}>{compact.format(line * step)}</span>
          ))}
        </div>
        <div
          class="plot"
          role="slider"
          tabIndex={0}
          aria-label={name}
          aria-valuemin={0}
          aria-valuemax={last}
          aria-valuenow={current}
          aria-valuetext={`${labels[current]}: ${series.map(({ name, values }) => `${name} ${format(values[current] ?? 0)}`).join(", ")}`}
          onKeyDown={move}
          onFocus={() => pick((bar) => bar ?? last)}
          onBlur={() => pick(undefined)}
          // A finger leaves as it lifts, and its bar should stay.
          onPointerLeave={({ pointerType }) => pointerType === "touch" || pick(undefined)}
        >
          {labels.map((label, bar) => (
            <div key={bar} class={bar === picked ? "picked" : undefined} onPointerEnter={() => pick(bar)}>
              {series.map(({ tone, values }) => (
                <i
                  key={tone}
                  class={tone}
                  style={{ height: `${(100 * (values[bar] ?? 0)) / (unit * step * GRID_STEPS)}%` }}
                />
              ))}
              {(last - bar) % labelEvery === 0 && <span>{label}</span>}
              {bar === picked && (
                <div class={`tip ${bar > last / 2 ? "before" : "after"}`}>
                  <b>{label}</b>
                  {series.map(({ name, values }) => (
                    <p key={name}>
                      {name} <b>{format(values[bar] ?? 0)}</b>
                    </p>
                  ))}
                </div>
              )}
            </div>
          ))}
        </div>
      </div>
      <ul class="legend">
        {series.map(({ name, tone }) => (
          <li key={name}>
            <i class={tone} />
            {name}
          </li>
        ))}
      </ul>
    </>
  );
}
