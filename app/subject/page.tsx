export { SubjectScreen as default } from '@/components/subject/subject-screen';

export const metadata = { title: 'Subject' };
