export { MatrixScreen as default } from '@/components/matrix/matrix-screen';

export const metadata = { title: 'Matrix' };
