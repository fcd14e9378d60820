'use client';

import type { AnswerOf } from '@/domain/questions/question';
import { whoCanQuestion } from '@/domain/questions/who-can';
import { subjectKey } from '@/domain/rbac/subjects';
import { allOf } from '@/domain/wording';
import { PermissionFields } from '../question/fields';
import { QuestionPage } from '../question/question-page';
import { useQuestion } from '../question/use-question';
import { Grants } from '../rbac/grant-chain';
import { SubjectLink } from '../rbac/links';
import type { AskedPermission } from '../rbac/rule';
import { SubjectList } from '../rbac/subject-list';
import { UnresolvedBindings } from '../rbac/unresolved-bindings';
import { FoldedTable } from '../ui/folded-table';

type Holder = AnswerOf<typeof whoCanQuestion>['items'][number];

const EXAMPLES = [
  { label: 'Who can read secrets in any namespace?', query: { verb: 'get,list', resource: 'secrets', namespace: '*' } },
  { label: 'Who can create pods/binding?', query: { verb: 'create', resource: 'pods/binding', namespace: '*' } },
  { label: 'Who can impersonate users?', query: { verb: 'impersonate', resource: 'users' } },
];

function Who({
  holder: { subject, verbs, onlyNames, members = [] },
  askedVerbs,
}: {
  holder: Holder;
  askedVerbs: number;
}) {
  return (
    <>
      <span className="font-medium">
        <SubjectLink subject={subject} />
      </span>
      <div className="pl-5 text-muted text-xs/5">
        <p className="@max-2xl:hidden">{subject.kind}</p>
        {verbs.length < askedVerbs && <p className="text-warn">only {allOf(verbs)}</p>}
        {onlyNames && (
          <p className="text-warn">
            only for <span className="name">{allOf(onlyNames, 5)}</span>
          </p>
        )}
        {members.length > 0 && <SubjectList subjects={members} />}
      </div>
    </>
  );
}

const How = ({ grants, asked }: Pick<Holder, 'grants'> & { asked: AskedPermission }) =>
  grants.length > 0 ? (
    <Grants grants={grants} asked={asked} />
  ) : (
    <span className="text-muted">The API server allows this group everything, without a binding.</span>
  );

export function WhoCanScreen() {
  const asked = useQuestion(whoCanQuestion);
  return (
    <QuestionPage asked={asked} fields={<PermissionFields />} examples={EXAMPLES}>
      {({ items, builtIn, unresolved, permission }) => (
        <div className="space-y-3">
          <FoldedTable
            label="Subjects"
            noun="subject"
            rows={items}
            builtIn={builtIn}
            more={asked.more}
            rowKey={({ subject }) => subjectKey(subject)}
            rowHeight={65}
            columns={[
              {
                header: 'Subject',
                width: 'w-[28%]',
                bare: true,
                cell: (holder) => <Who holder={holder} askedVerbs={permission.verbs.length} />,
              },
              {
                header: 'Granted through',
                bare: true,
                cell: (holder) => <How grants={holder.grants} asked={permission} />,
              },
            ]}
          />
          <UnresolvedBindings bindings={unresolved} />
        </div>
      )}
    </QuestionPage>
  );
}
