'use client';

import { buttonClass } from '../ui/button';
import { AppLink } from '../url/app-link';
import { useUrl } from '../url/use-url';

const VIEWS = { '/subject': 'Rules', '/matrix': 'Matrix', '/graph': 'Graph', '/usage': 'Usage', '/risks': 'Risks' };

/** The other pages about one subject. On a narrow screen they would push the answer out of sight. */
export function SubjectViews({ subject }: { subject: string | undefined }) {
  const { pathname } = useUrl();
  if (!subject) return null;
  return Object.entries(VIEWS)
    .filter(([href]) => href !== pathname)
    .map(([href, label]) => (
      <AppLink key={href} href={href} query={{ subject }} className={`${buttonClass({ small: true })} max-sm:hidden`}>
        {label}
      </AppLink>
    ));
}
