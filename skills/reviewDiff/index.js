const SEVERITIES = ['high', 'medium', 'low'];
const LOCK_FILE = /(?:\.lock|-lock\.(?:json|yaml)|go\.sum)$/;
const FINDING = {
  type: 'object',
  required: ['file', 'line', 'severity', 'problem'],
  properties: {
    file: { type: 'string' },
    line: { type: 'integer' },
    severity: { enum: SEVERITIES },
    problem: { type: 'string' },
  },
};

const TASK = `Review part of a change. context.diff is your part, and context.allFiles names every file in the change.
Read the code around it, and its callers. Look for what would go wrong in use: wrong results, lost data, races, security
holes, broken callers. Leave style alone, and change no file. For each problem, say what input brings it about.
End with rlm.finish([{file, line, severity: 'high' | 'medium' | 'low', problem}]), or rlm.finish([]) if there is none.`;

/** Uses an index of its own, so that new files show up and the person's staged changes stay as they are. */
async function diffSince(base) {
  const result = await sh`set -e
    start=$(git merge-base --end-of-options ${base} HEAD)
    folder=$(mktemp -d); trap 'rm -rf "$folder"' EXIT
    objects=$(cd "$(git rev-parse --git-path objects)" && pwd)
    cp -p "$(git rev-parse --git-path index)" "$folder/index"
    export GIT_INDEX_FILE="$folder/index" GIT_OBJECT_DIRECTORY="$folder" GIT_ALTERNATE_OBJECT_DIRECTORIES="$objects"
    git add --intent-to-add .
    git -c core.quotePath=false diff --relative --no-color --no-ext-diff --src-prefix=a/ --dst-prefix=b/ "$start"`;
  if (!result.ok) throw new Error(`Cannot find the changes since ${base}: ${result.stderr.trim()}`);
  return result.stdout;
}

function shareOut(patches, size) {
  const shares = [];
  for (const { file, patch } of patches) {
    if (shares.length === 0 || shares.at(-1).diff.length + patch.length > size) shares.push({ files: [], diff: '' });
    shares.at(-1).files.push(file);
    shares.at(-1).diff += patch;
  }
  return shares;
}

export default async function reviewDiff({ base = 'HEAD', diff, focus, size = 30_000, model } = {}) {
  const patches = (diff ?? (await diffSince(base)))
    .split(/^(?=diff --git )/m)
    .map((patch) => ({ patch, file: /^diff --git .* "?b\/(.*?)"?$/m.exec(patch)?.[1] ?? 'the patch' }))
    .filter(({ patch, file }) => patch.trim() && !LOCK_FILE.test(file));
  if (patches.length === 0) throw new Error('There is no change to review. For committed work, pass {base}.');
  const allFiles = patches.map(({ file }) => file);
  const shares = shareOut(patches, size);
  const results = await rlm.map(
    shares.map(({ diff }) => ({ diff, allFiles })),
    focus ? `${TASK}\nLook above all at: ${focus}` : TASK,
    { model, schema: { type: 'array', items: FINDING } },
  );
  const rank = ({ severity }) => SEVERITIES.indexOf(severity);
  return {
    findings: results.flatMap((result) => (Array.isArray(result) ? result : [])).sort((a, b) => rank(a) - rank(b)),
    notReviewed: results.flatMap((result, index) =>
      Array.isArray(result) ? [] : [{ files: shares[index].files, error: result?.message ?? String(result) }],
    ),
  };
}
