'use client';

import { pagePath } from '@/domain/questions/url';
import { whoCanQuestion } from '@/domain/questions/who-can';
import { PermissionFields } from '../question/fields';
import { QuestionForm } from '../question/question-form';
import { Section } from '../ui/section';
import { useUrl } from '../url/use-url';

const NOTHING_YET = {};

export function WhoCanBox() {
  const { go } = useUrl();
  return (
    <Section title="Who can…">
      <div className="card p-3">
        <QuestionForm
          asksOnChoice={false}
          asked={{
            question: whoCanQuestion,
            query: NOTHING_YET,
            missing: [],
            setQuery: (query) => go(pagePath(whoCanQuestion, query)),
          }}
        >
          <PermissionFields />
        </QuestionForm>
      </div>
    </Section>
  );
}
