// What the server answers, and what the views pass around. docs/reference.md says what each of the server's fields means.

type Box = [number, number, number, number];
type Age = [number, number];
type Turn = "undo" | "redo";
type Content = object | string | number | boolean | null | undefined | void;

interface Page<Item> { items: Item[]; total: number }
interface Who { person_id?: number; name?: string; new?: boolean }

interface Overview {
  name: string; folders: string[]; namesakes: string[];
  people: number; photos: number; faces: number; named: number;
  unnamed: number; suggested: number; alone: number; set_aside: number; faceless: number;
}

/** A page of a document, or a track of a video. */
interface Within { page?: number; start?: number; end?: number; moment?: number }

interface Sighting extends Within {
  face_id: number; photo: string | null; box: Box; missing: boolean; group: number | null; print?: number;
  person: string | null; person_id: number | null; suggested: string | null; suggested_id: number | null;
  reason?: string; who?: string; when?: string; source?: string; conflict?: string; shortlist?: Choice[];
}

interface Pictured { person: string; person_id: number; face_id?: number | null }
interface Candidate extends Pictured { score: number; match?: boolean; moved?: number }
interface Person extends Pictured { faces: number; description: string | null; born?: string; died?: string; other_names?: string[] }
interface Likeness extends Person { samples: number[] }
interface Correction { action: string; face_ids: number[]; person: string | null; person_id: number | null; step: number | null }
interface Remnant { kind: string; place: string; why: string }
interface DatedFace { face: Sighting; date: string | null; age: Age | null }

interface Story extends Page<DatedFace> {
  page: number; size: number; person: Person; gaps: { first: number; last: number }[];
  relatives: (Pictured & { relation: string })[]; companions: (Pictured & { pictures: number })[];
  suggested: DatedFace[]; suggestions: number;
}

interface Pile {
  group: number; person: string | null; person_id: number | null; faces: number;
  samples: number[]; nearest: Candidate | null; clashes: number[];
}

interface Choice extends Pictured {
  reasons: string[]; example: number | null; probability?: number; score?: number | null; age?: Age | null; example_age?: Age | null;
}

interface Question {
  key: number; person: string | null; person_id: number | null; examples: number[];
  faces: Sighting[]; doubtful: number[]; choices: Choice[]; date: string | null; pending: boolean; ahead: number[];
}

interface Step {
  step: number; action: string; when: string | null; who: string | null; source: string | null;
  undone: boolean; about: number | null; faces: number; people: string[]; more_people: number;
}

interface Said { date: string | null; place?: string; caption?: string; notes?: string; possible_dates?: string }
interface Print extends Said, Within { print: number; box: Box }

interface FoundPhoto extends Said {
  photo_id: number; photo: string | null; missing: boolean; prints?: Print[]; places: Sighting[];
  people: string[]; suggested: string[]; listed: string[]; duplicate_of: string | null;
}

interface Scene { photo_id: number; photo: string | null; faces: Sighting[]; rows: number[][]; pages: number; details: FoundPhoto }
interface TreePerson { record: string; person: string; born: string | null; died: string | null; person_id: number | null; could_be: number[] }
interface Tree { step: number | null; people: TreePerson[]; problems: string[] }

interface Job {
  job_id: number; kind: "scan" | "group" | "catalogue" | "export" | "album" | "key" | "life" | "ask"; state: "running" | "done" | "failed" | "cancelled";
  stage: string; done: number; total: number; seconds_left: number | null; notes: string[]; more_notes: number;
  result: Record<string, number> | null; error: string | null; code?: string; interrupted: boolean; resumable: boolean;
}

interface FoundFace { box: Box; faults: string; picture: string; in_picture: boolean }
interface Preview { picture: string; width: number; height: number; faces: FoundFace[] }
interface Upload { key: number; file: File; number: number; found?: Preview; error?: Error }
interface Picked { key: number; file: File; number: number; face: FoundFace }
/** A picked face that is unlike an `other` one, or a stored one. */
interface Doubt { index: number; side?: number; other?: number; face_id?: number }

interface Route { parts: string[]; query: URLSearchParams }
interface ViewProps { route: Route; overview?: Overview }
interface Picture { src: string | null; width: number; height: number; revision: number }
/** `early` says that Down was pressed before the list had come. */
interface Typed { text: string; picked: Person | "new" | null; early?: boolean }
interface DraftField { name: string; label: string; hint?: string; rows?: number; maxlength?: number }
interface Section<Item> { items: Item[]; key?: string; kind?: string; head?: Content }
interface Loaded<Data> { data: Data | undefined; error: Error | null; revision: number; erasure: number; isReady: boolean }

interface LoadOptions {
  /** Nothing waits for it. */
  aside?: boolean;
  /** The last data stays on the screen until the new has come. */
  keep?: boolean;
  /** It does not follow other people's changes, so that nothing moves while the user decides. */
  steady?: boolean;
  /** It follows no change. */
  fixed?: boolean;
}

interface Action<Item> {
  label: string; key: string; run: (items: Item[], revision: number) => unknown;
  /** Those of the selected items that it acts on. With none, it is disabled. */
  on?: (items: Item[]) => Item[];
}
