export { ExplainScreen as default } from '@/components/explain/explain-screen';

export const metadata = { title: 'Explain' };
