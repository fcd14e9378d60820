'use client';

import { refusalsQuestion } from '@/domain/questions/explain';
import { subjectOfUser } from '@/domain/rbac/subjects';
import { NamespaceFilter, SubjectField, TimeField } from '../question/fields';
import { QuestionPage } from '../question/question-page';
import { useQuestion } from '../question/use-question';
import { mentionOf, namespaceMentions } from '../sentence/mentions';
import { RefusalsTable } from './refusals-table';

export function RefusalsScreen() {
  const asked = useQuestion(refusalsQuestion);
  return (
    <QuestionPage
      asked={asked}
      submitLabel="Filter"
      mentions={({ items: [latest] }) =>
        latest?.refusal.user
          ? [mentionOf(subjectOfUser(latest.refusal.user)), ...namespaceMentions(latest.refusal.namespace)]
          : []
      }
      fields={
        <>
          <SubjectField placeholder="Anyone" />
          <NamespaceFilter />
          <TimeField name="since" label="Since" />
          <TimeField name="until" label="Until" placeholder="Now" />
        </>
      }
    >
      {({ items }) => <RefusalsTable items={items} more={asked.more} />}
    </QuestionPage>
  );
}
