// What the page reads. Package console and contracts/api.go write it.
type Pair = [string, string];
type Child = Node | string | number | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined | ((event: any) => unknown)>;

interface Summary { mission: string; status: string; cost: { usd: number }; goal: string; repository: string; project?: string; by: string; started: string }
interface Task { id: string; goal: string; state: string; evidence: string; why?: string; after?: string[] }
interface Place { file: string; line: number }
interface Proof {
  summary: string; goal: string; not_run: Place[]; examined: boolean; caveats?: string[];
  left_out?: { path: string; why: string }[];
}
interface Mission extends Summary {
  reasons: string[]; branch: string; tree?: string; contract?: string; awaits_plan?: boolean; seconds: number; turns: number;
  budget: { usd: number; minutes: number; turns: number }; tasks: Task[]; trace_url?: string; proof?: Proof;
}
interface Moment { who: string; text: string; tone?: string; time: string }
interface Spent { time: string; usd: number }
interface View {
  mission: Mission; seq: number; step?: string; goal: string; facts: Pair[]; evidence: Pair[]; spend: Spent[]; steerable: boolean;
  timeline: Moment[]; speakers: Record<string, number>; versions: Record<string, string>;
  stage: string; rests_on?: string; remedy?: string;
}
interface Speech { who: string; time: string; parts: { kind: string; name?: string; text: string; failed?: boolean }[] }
interface Tested { name: string; before?: string; now?: string; output?: string }
interface Finding { rule: string; severity: string; message: string; file?: string; line?: number; who: string; task?: string; time: string; output?: string; stands?: boolean }
interface Receipt {
  digest: string; status: string; fault?: string; rows: Pair[]; file: string;
  honesty: {
    claims: { task: string; said: string; answer: string; verified?: string[]; reasons?: string[] }[] | null;
    why_not: { kind: string; what: string; why: string; allowed_by: string }[] | null;
  };
}
interface Sections {
  plan?: string; diff?: { title: string; text: string; cut?: boolean; not_run?: Place[] }[];
  findings?: Finding[]; receipt?: Receipt; transcript?: Speech[];
  tests?: { check: string; passed: boolean; says: string; output?: string; tests?: Tested[] }[];
}
interface Pack { name: string; version: string; description: string; publisher?: string; revoked?: string; skills?: string[] }

/** A part of the page that keeps itself up to date. */
interface Live { node: HTMLElement; refresh(): Promise<void> | void }
/** A tab of a mission. Expire, which asks the server nothing, takes down whatever a view has outdated. */
interface Panel { node: HTMLElement; show(view: View): Promise<void> | void; expire?(view: View): void }
