// What the server answers. docs/reference.md says what each field means.

type Box = [number, number, number, number];
type Content = Node | string | number | false | null | undefined | Content[];

interface Route { parts: string[]; query: URLSearchParams }
interface Page<Item> { items: Item[]; total: number }
interface Who { person_id?: number; name?: string; new?: boolean }

interface Overview {
  gallery: string; folders: string[]; revision: number;
  people: number; photos: number; faces: number;
  unnamed: number; suggested: number; alone: number; set_aside: number; faceless: number;
  undo_step: number | null;
}

interface Sighting {
  face_id: number; photo: string | null; box: Box; missing: boolean; group: number | null;
  person: string | null; person_id: number | null; suggested: string | null; suggested_id: number | null;
  reason?: string; who?: string; when?: string; source?: string;
  page?: number; start?: number; end?: number; moment?: number;
}

interface Candidate { person: string; person_id: number; score: number; face_id: number; match?: boolean; moved?: number }
interface Correction { action: string; face_ids: number[]; person: string | null; person_id: number | null; step: number | null }
interface Remnant { kind: string; place: string; why: string }
interface Scene { photo_id: number; photo: string | null; faces: Sighting[] }

interface Person {
  person: string; person_id: number; faces: number; description: string | null;
  face_id?: number | null; first_photo?: string | null; as_typed?: boolean;
}

interface Pile {
  group: number; person: string | null; person_id: number | null; faces: number;
  samples: number[]; nearest: Candidate | null; clashes: number[];
}

interface Question {
  key: number; person: string | null; person_id: number | null;
  faces: Sighting[]; doubtful: number[]; examples: number[]; nearest: Candidate | null;
}

interface Step {
  step: number; action: string; when: string | null; who: string | null; source: string | null;
  undone: boolean; about: number | null; faces: number; people: string[]; more_people: number;
}

interface FoundPhoto {
  photo_id: number; photo: string | null; date: string | null; missing: boolean;
  people: string[]; suggested: string[]; duplicate_of: string | null;
}

interface Job {
  job_id: number; kind: "scan" | "group" | "catalogue" | "export"; state: "running" | "done" | "failed" | "cancelled";
  stage: string; done: number; total: number; seconds_left: number | null; notes: string[]; more_notes: number;
  result: Record<string, number> | null; error: string | null; interrupted: boolean; request: object;
}

interface FoundFace { box: Box; faults: string; picture: string; in_picture: boolean }
interface Choice { file: File; number: number; face: FoundFace }

interface Action<Item> {
  label: string; key: string; run: (items: Item[], revision: number) => unknown;
  /** Those of the selected items that it acts on. With none, it is disabled. */
  on?: (items: Item[]) => Item[];
}
