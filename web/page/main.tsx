import { render } from 'preact';
import { App } from './App.tsx';
import './style/base.css';
import './style/layout.css';
import './style/editor.css';
import './style/dice.css';
import './style/odds.css';
import './style/panels.css';

const root = document.getElementById('app');
if (root) render(<App />, root);
